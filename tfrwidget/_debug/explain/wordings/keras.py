"""The errors of models, layers and losses in Keras 2 and 3."""

from ...._faults.catalogue.models import InputsMissing, NoTargets
from .. import (
    losses,
    model_inputs,
)
from ..context import LIKELY, POSSIBLE, Answers, ExplainContext, cause
from .explainers import Wordings, always


def _other_inputs(context: ExplainContext, given_text: str, wanted_text: str) -> Answers:
    yield cause(LIKELY, InputsMissing([given_text], [wanted_text]))


_REGRESSION = r"(?P<is_regression>(?=ms[el]|ma[ep]|mean_|huber|log_cosh|cosine))?"
_CALLED_WITH = r"(?:.{0,200}? inputs=tf\.Tensor\(shape=<[outer>)?"

WORDINGS: Wordings = {
    model_inputs.wrong_input: [
        r"expected shape=<[shape>, found shape=<[found>",
        r"Expected shape <[shape>, but input has incompatible shape <[found>",
    ],
    model_inputs.wrong_rank: [
        r"expected (?:min_)?ndim=<#rank>, found ndim=\d+\. Full shape received: <[found>",
        r"input: expected \S+ to have <#rank> dimensions, but got array with shape <[found>",
    ],
    model_inputs.wrong_last_axis: [
        r"expected axis -1 of input shape to have value <#width>,? but received input with shape "
        r"<[found>" + _CALLED_WITH
    ],
    model_inputs.unknown_sizes: [
        r"dimension of the inputs (?:to (?:a Dense layer|`Dense`) )?should be defined",
        r"as_list\(\) is not defined on an unknown TensorShape|over a shape with unknown rank",
        r"Shapes used to initialize variables must be fully-defined",
    ],
    _other_inputs: [
        r"a data dictionary with keys \[(?P<given_text>[^\]]{1,300})\]\. Expected the following "
        r"keys: \[(?P<wanted_text>[^\]]{1,300})\]",
        r"expects (?P<wanted_text>\d+ (?:named )?input\(s\)).{0,300}?, but it received "
        r"(?P<given_text>\d+)",
        r"expected structure\. Expected: (?P<wanted_text>.{1,200}?) Received: inputs="
        r"(?P<given_text>\{[^}]{1,300}\}|\S{1,80})",
    ],
    always(NoTargets()): [r"Target data is missing|Data is expected to be in format `x`"],
    always(NoTargets(), POSSIBLE): [
        r"No gradients provided for any variable",
        r"(?:compile_utils\.py|\.fit\().{0,1500}?"
        r"(?:'NoneType' object has no attribute 'shape'|None values not supported)",
    ],
    losses.wrong_labels: [
        r"loss for output '" + _REGRESSION + r"<loss>'\. Received target shape <[labels> and "
        r"prediction shape <[predicted>",
        r"target\.shape=<[labels>, output\.shape=<[predicted>",
        r"`?logits`? and `?labels`? must have the same shape,? (?:received )?"
        r"\(<[predicted> vs <[labels>\)",
        r"labels\.shape=<[labels> and logits\.shape=<[predicted>",
        r"got logits shape <[predicted> and labels shape <[labels>",
        r"logits_size=<[predicted> labels_size=<[labels>",
    ],
    losses.incompatible: [r"Shapes <[labels> and <[predicted> are incompatible"],
}
