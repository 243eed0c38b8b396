"""The process that keeps the sample grid running. It stands for its exporters, its Slurm and its engineers."""
