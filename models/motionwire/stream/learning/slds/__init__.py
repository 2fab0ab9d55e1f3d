"""Learn the paper's switching linear dynamical system, with its STM and DBM."""
