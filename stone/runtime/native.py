"""The compiled extension."""

try:
    import stone._core as core
except ModuleNotFoundError as error:
    raise ImportError(
        "the compiled extension stone._core is not built for this Python; "
        "run `make build` (or `pip install -e .`) in the checkout"
    ) from error

__all__ = ["core"]
