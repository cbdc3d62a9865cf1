"""Hot loops, in the pure-Python mode of Cython. They take arrays and run only compiled."""
