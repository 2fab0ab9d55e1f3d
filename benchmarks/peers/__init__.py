"""What Motionwire is compared with. `benchmarks.tables` runs them.

Only `boosting` imports LightGBM, only `tcn_training` PyTorch, and only `rockets` aeon.
"""
