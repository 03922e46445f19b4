/*
 * The moment at which a request's session, profile or fd export becomes its client's.
 *
 * A request checks rights and limits as it goes, and may yield in between. A reload can then make
 * any of those checks stale, and not all that follows is checked again: joining the pool's groups
 * is not. So such a request fails here, and the server runs it again under the new configuration.
 */
#pragma once

#include <stdint.h>

/*
 * Takes the config_generation under which the request began. After a success the request yields no
 * more, so nothing can change or free what it admits before the reply has been made.
 */
int admission_begin(uint64_t generation);
