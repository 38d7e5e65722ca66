"""The compiled worlds of the advice paper. Importing any module here imports Numba."""
