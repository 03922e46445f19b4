/* The mistakes in a site's presets that only show once their names are looked up. */
#pragma once

/* Fails at the first, with its line. A term that this machine merely lacks is no mistake. */
int presets_check(const char *site_path);
