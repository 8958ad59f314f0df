/* The C side of main.go. */
#include <stdbool.h>
#include <stdint.h>

struct go_stack {
	uintptr_t pcs[256];
	int count, callbacks; /* callbacks: how often call_back() is on it */
	bool is_complete;
};

struct last_frame {
	uintptr_t pc;
	bool is_complete;
};

struct go_stack capture(void);
void call_back(void);
void call_back_in_thread(void);
void spin(void);

void start_sampling(void);
void stop_sampling(void);
int samples(void);
struct last_frame sample_at(int number);
