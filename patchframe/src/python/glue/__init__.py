"""The part of the bridge that is written in Python. `runtime.rs` compiles it into the user's module."""
