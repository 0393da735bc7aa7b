"""What runs around the stages: the plan, and the Prefect flow."""
