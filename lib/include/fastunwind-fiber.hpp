/* The stacks of fibers, for C++17. fastunwind.hpp includes this; alone it needs only libfastunwind. */
#ifndef FASTUNWIND_FIBER_HPP
#define FASTUNWIND_FIBER_HPP

#if __cplusplus < 201703L
#error "libfastunwind's C++ headers need C++17: compile with -std=c++17 or later"
#endif

#include "fastunwind.h"

#include <cstddef>
#include <unistd.h>
#include <utility>

namespace fastunwind
{

/* Keeps a fiber's stack registered while it lives. See fuw_stack_register(3). */
class stack_registration
{
public:
	stack_registration() noexcept = default;
	stack_registration(const void *start, std::size_t length) noexcept
	    : error_(fuw_stack_register(start, length)), start_(error_ ? nullptr : start)
	{
	}
	stack_registration(stack_registration &&other) noexcept
	    : error_(other.error_), start_(std::exchange(other.start_, nullptr))
	{
	}
	stack_registration &operator=(stack_registration other) noexcept
	{
		std::swap(error_, other.error_);
		std::swap(start_, other.start_);
		return *this;
	}
	~stack_registration()
	{
		if (start_)
			fuw_stack_unregister(start_);
	}

	explicit operator bool() const noexcept { return start_ != nullptr; }

	/* What fuw_stack_register() gave. Captures on the stack are right either way. */
	int error() const noexcept { return error_; }

private:
	int error_ = 0;
	const void *start_ = nullptr;
};

/* A stack allocator of Boost.Context that registers the stacks of another, such as fixedsize_stack. */
template <class StackAllocator> class registered_stack
{
public:
	registered_stack() = default;
	explicit registered_stack(StackAllocator allocator) : allocator_(std::move(allocator)) {}

	auto allocate()
	{
		auto stack = allocator_.allocate();

		if (stack.size > guard_size())
			fuw_stack_register(start_of(stack), stack.size - guard_size());
		return stack;
	}

	template <class StackContext> void deallocate(StackContext &stack) noexcept
	{
		if (stack.size > guard_size())
			fuw_stack_unregister(start_of(stack));
		allocator_.deallocate(stack);
	}

private:
	/* The lowest page may be a guard, and nothing says whether it is. */
	static std::size_t guard_size() noexcept { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

	template <class StackContext> static const char *start_of(const StackContext &stack) noexcept
	{
		return static_cast<const char *>(stack.sp) - stack.size + guard_size();
	}

	StackAllocator allocator_;
};

} // namespace fastunwind

#endif
