"""The learner for dated logs: sales and related items, blended."""
