/* The answer to one HTTP request. */
#pragma once

#include <event2/http.h>

#include "cli/options.h"

void reply_to(struct evhttp_request *request, const struct options *options);
