"""The experiments of both papers, on simulated robots. Run python -m examples.NAME FOLDER."""
