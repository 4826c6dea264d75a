"""Pictures of one BRDF."""
