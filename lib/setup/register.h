/* What announced.c needs of register.c. These calls need the set-up lock. */
#ifndef FUW_SETUP_REGISTER_H
#define FUW_SETUP_REGISTER_H

#include "self/space/ranges.h"

struct code_record {
	struct registered_code code;
	struct code_record *next; /* while it is free, or one of an announcement's */
	uint8_t *copy;		  /* of the unwind data and its index; stays with the record */
	uint32_t copy_bits;
	bool is_announced; /* and not displaced since by fuw_code_register() */
};

/* A record that is in no set, with room for a copy of that size; or NULL. */
struct code_record *fuw_take_code_record(size_t copy_size);
void fuw_give_back_code_record(struct code_record *record);

/* Shows a filled record to captures. Gives 0, -EEXIST or -ENOMEM. */
int fuw_publish_code_record(struct code_record *record, uint64_t start, uint64_t end);

#endif
