from tests.inventory.api.conftest import api, host, stockroom  # noqa: F401 (fixtures)
