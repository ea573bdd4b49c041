"""The figures of the models of function learning."""
