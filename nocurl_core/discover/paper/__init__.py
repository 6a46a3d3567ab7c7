"""NoCurl as published by Yu, Gao, Yin and Ji (ICML 2021), computed from the covariance."""
