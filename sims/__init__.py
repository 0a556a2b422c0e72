"""The photon-conserving simulation, its campaigns and the emulator's training."""
