#include "cli/auto_regions.h"

#include <strings.h>

#include "proto/error.h"
#include "proto/text.h"

int auto_regions_check(const char *list)
{
	if (strcasecmp(list, "none") == 0)
		return 0;
	return pc_fail(-EINVAL, "--regions has no adapter for '%s'", pc_quote(list).text);
}

int auto_regions_enable(const char *list)
{
	return auto_regions_check(list);
}
