from concretize.logic.matching.spelt_out import settled_groups, spells_out_values

__all__ = ["settled_groups", "spells_out_values"]
