#include <cstdio>
#include <cstring>
#include <exception>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <map>
#include <stdexcept>
#include <string>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <thread>
#include <vector>

namespace shop
{
[[gnu::noinline]] void order(int count)
{
	if (count > 0)
		throw std::runtime_error("sold out");
}

[[gnu::noinline]] void order_elsewhere(int count)
{
	std::exception_ptr failure;

	std::thread([&] {
		try {
			order(count);
		} catch (...) {
			failure = std::current_exception();
		}
	}).join();
	std::rethrow_exception(failure);
}

template <typename Stock> [[gnu::noinline]] void count_stock(const Stock &stock)
{
	if (stock.empty())
		throw 42;
}

// Its what() does what the way says. The terminate handler, unlike the library's own, never calls it.
struct complaint : std::exception {
	std::string way;

	explicit complaint(const char *chosen) : way(chosen)
	{
	}

	const char *what() const noexcept override
	{
		static const char *const *volatile nowhere;
		static std::string made;

		std::fputs("what() was here\n", stderr);
		if (way == "faults")
			return *nowhere; // NOLINT(clang-analyzer-core.NullDereference)
		if (way == "aborts")
			std::abort();
		while (way == "hangs")
			std::this_thread::sleep_for(std::chrono::seconds(1));
		made = "a complaint that " + way;
		return made.c_str();
	}
};

void forbid_forks()
{
	sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_clone, 0, 1),
			       BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
	const sock_fprog filter = {sizeof rules / sizeof *rules, rules};

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

[[gnu::noinline]] void complain(const char *way)
{
	if (std::strcmp(way, "confined") == 0)
		forbid_forks();
	std::set_terminate(std::abort);
	throw complaint(way);
}
} // namespace shop

int main(int argc, char **argv)
{
	if (argc > 2)
		shop::complain(argv[2]);
	if (argc > 1 && std::strcmp(argv[1], "elsewhere") == 0)
		shop::order_elsewhere(argc);
	if (argc > 1)
		shop::count_stock(std::map<std::string, std::vector<std::string>>());
	shop::order(argc);
	return 0;
}
