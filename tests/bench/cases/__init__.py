"""The families of the sweep; see trials.py."""
