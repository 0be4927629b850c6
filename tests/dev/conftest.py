from tests.runtime import conftest as runtime

model = runtime.model
