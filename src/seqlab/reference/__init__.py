"""Plain Python twins of the kernels: short, slow and obviously right. Tests hold the core to them."""
