"""The label-shift model of Wang et al. (Appendix B): two clusters with orthogonal means."""
