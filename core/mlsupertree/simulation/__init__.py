"""Random trees and characters."""
