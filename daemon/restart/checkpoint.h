/*
 * Keeps the state log and the fd store in step with sessions and watches, so that the daemon may be
 * killed at any moment. A change is saved before the client hears of it, so no value that was
 * reported is ever taken back. Without an fd store, all of this does nothing.
 *
 * A session whose descriptors are stored, and whose values are exact, needs saving only when it
 * starts, is reset or ends. The rest are also saved at each read, once a minute, and at a clean
 * exit. So is one that follows threads, but only at those reads that show them.
 */
#pragma once

/* Restores the sessions. They go first, and so find the room that they had. */
int checkpoints_start(void);

/* Once the watches have started. */
void checkpoints_restore_watches(void);

/* After a CPU has come or gone. */
void checkpoints_note_hotplug(void);

/* Saves everything once more. What is freed afterwards stays in the fd store. */
void checkpoints_stop(void);
