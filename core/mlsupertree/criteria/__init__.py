"""What makes one supertree better than another."""
