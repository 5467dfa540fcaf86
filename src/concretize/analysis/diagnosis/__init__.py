"""Which wording breaks a model: a controlled experiment on the narrator's switches.

The paper finds hard wordings by training a translator. Here each template is told plainly and under one
wording at a time, in the same setting, so a paired difference in accuracy is that wording's effect.
"""
