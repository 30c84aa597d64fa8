//! How a target is run: its environment, limits, confinement and stacks.
