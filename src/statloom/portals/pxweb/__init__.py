"""PxWeb, the table service of the Nordic and many other statistical offices."""
