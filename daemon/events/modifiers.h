/*
 * What perf lets people add to an event's name: letters after a colon or a slash, and terms between
 * slashes that are for perf and not for the PMU.
 */
#pragma once

#include "proto/base.h"
#include "proto/text.h"

/* What pcd never does. Each is refused where it could change the result, and only there. */
enum wish {
	WISH_PRECISE = 1 << 0,    /* p */
	WISH_PINNED = 1 << 1,     /* D */
	WISH_EXCLUSIVE = 1 << 2,  /* e */
	WISH_NOT_IDLE = 1 << 3,   /* I */
	WISH_GUEST_ONLY = 1 << 4, /* G without H */
	WISH_HYPERVISOR = 1 << 5, /* h without both u and k */
	WISH_PERIOD = 1 << 6,     /* period= or freq= */
};

struct modifiers {
	unsigned modes; /* 0 unless a letter chose */
	unsigned wishes;
};

/* False unless the text is nothing but modifier letters. */
bool modifiers_parse(const char *letters, struct modifiers *ret);

/* Cuts "name:u:pp", "pmu/event,name=x/u" and "name/period=9/" down to what names the event. */
int modifiers_cut(char *name, struct modifiers *ret);

/* What an event is called in results: the text of its name= term, or else its whole spelling. */
struct phrase modifiers_label(const char *spelling);

/* Refuses a wish that would change a count. */
int modifiers_check_count(const char *spelling, unsigned wishes, bool takes_counter,
                          bool is_on_task);
