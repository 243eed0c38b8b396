"""One file that holds an installation: taking it, and putting it back."""
