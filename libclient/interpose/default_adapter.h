/* What pcctl tells an adapter through the environment. */
#pragma once

/* It is set if the user did not ask for the adapter. */
#define PC_DEFAULT_ADAPTER_VARIABLE "PC_REGIONS_BY_DEFAULT"
