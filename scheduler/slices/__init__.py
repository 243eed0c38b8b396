"""The map of TPU slices: which are held, by whom, which are free, and which are being drained for a waiting job."""
