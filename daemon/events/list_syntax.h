/* The syntax of an event list: "cycles:u,{instructions,branches}:k,cpu/event=0x3c,umask=0/". */
#pragma once

#include "proto/base.h"
#include "proto/bounds.h"

struct listed_event {
	char spelling[PC_EVENT_NAME_MAX + sizeof(":uk")]; /* as asked, with its group's modifier */
	char name[PC_EVENT_NAME_MAX + 1];                 /* without modifiers */
	unsigned modes;                                   /* 0 unless a modifier chose */
	unsigned wishes;                                  /* see modifiers.h */
	bool joins_previous;                              /* in one {group} with the event before */
	bool is_app; /* a counter of the program's own, which the daemon only passes on */
};

struct listed_events {
	size_t count;
	struct listed_event events[PC_EVENTS_MAX];
};

/* A list of nothing but white space is empty. */
int listed_events_parse(const char *text, struct listed_events *listing);

/* Whether a word is more likely an event's name than a word of prose. */
bool looks_like_event(const char *word);
