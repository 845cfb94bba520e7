"""The field names of the ops that return named tuples."""

from typing import Final

_FIELDS: Final = {
    name: tuple(fields.split())
    for names, fields in (
        ("max min median nanmedian mode kthvalue sort topk cummax cummin", "values indices"),
        ("aminmax", "min max"),
        ("frexp", "mantissa exponent"),
        ("geqrf", "a tau"),
        ("histogram histogramdd", "hist bin_edges"),
        ("lu_unpack linalg.lu", "P L U"),
        ("qr linalg.qr", "Q R"),
        ("slogdet linalg.slogdet", "sign logabsdet"),
        ("svd", "U S V"),
        ("triangular_solve", "solution cloned_coefficient"),
        ("linalg.cholesky_ex", "L info"),
        ("linalg.eig linalg.eigh", "eigenvalues eigenvectors"),
        ("linalg.inv_ex", "inverse info"),
        ("linalg.ldl_factor", "LD pivots"),
        ("linalg.ldl_factor_ex", "LD pivots info"),
        ("linalg.lstsq", "solution residuals rank singular_values"),
        ("linalg.lu_factor", "LU pivots"),
        ("linalg.lu_factor_ex", "LU pivots info"),
        ("linalg.solve_ex", "result info"),
        ("linalg.svd", "U S Vh"),
        ("nn.AdaptiveLogSoftmaxWithLoss", "output loss"),
    )
    for name in names.split()
}


def result_fields(op: str) -> tuple[str, ...]:
    """The fields of the result of an op or layer, where that is a tuple; none if it is plain."""
    return _FIELDS.get(op.removeprefix("torch.").removeprefix("Tensor."), ())
