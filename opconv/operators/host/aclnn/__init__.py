"""What the argument checks of an aclnn API say of an API case."""
