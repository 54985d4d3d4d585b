"""A TensorFlow Metadata schema as a contract: inferring one, and holding records against one."""

from .check import ContractCheck
from .constraints import Contract, read_contract
from .inference import infer_schema

__all__ = ["Contract", "ContractCheck", "infer_schema", "read_contract"]
