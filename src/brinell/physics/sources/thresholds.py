"""The sizes at which a machine's lines and noise become faults.

Sizes of lines are shares of the velocity at which zone C begins, so that they follow the
machine's class or the user's own limits. That velocity is 2.8 mm/s where neither is known.
"""

# Zone B is fit for long running, so a shaft's lines count from the middle of it.
ROTOR = 0.7
# A sound machine makes its vane pass, gear mesh and twice line, so these must come near zone C.
NORMAL_LINE = 0.85
# A sound machine makes next to no belt, whirl or rotor-bar lines.
FAULT_LINE = 0.4
# A tone that nothing explains counts from where zone B begins.
UNEXPLAINED = 0.5
# The standard leaves out sway below its band, so that counts only from well into zone D.
SWAY = 2.0
# A gear's sidebands count from this size, since a small mesh line makes any of them look large.
SIDEBANDS = 0.09

# A line dominates, or causes a zone, when it holds these shares of the power.
DOMINANT_SHARE = 0.5
CAUSE_SHARE = 0.25
