/* c++ -g throw_site.cc $(pkg-config --cflags --libs fastunwind-cxx fastunwind-throw) */
#include <fastunwind.hpp>
#include <iostream>

static int parse_port(const std::string &text)
{
	/* The standard library throws, and knows nothing of us. */
	return std::stoi(text);
}

int main()
{
	std::cout << "We are at:\n" << fastunwind::trace::current();
	try {
		return parse_port("http");
	} catch (const std::exception &error) {
		std::cout << error.what() << " threw at:\n" << fastunwind::trace::of_current_exception();
	}
}
