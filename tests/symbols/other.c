#include "sample.h"

int other(int value)
{
	int sum = 0;

	for (int i = 0; i < value; i++)
		sum += i % 3 ? innermost(i) : first_in_unit(i);
	return sum;
}
