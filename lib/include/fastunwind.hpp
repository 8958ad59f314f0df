/*
 * libfastunwind for C++17: stacks as values, with the names of std::stacktrace. See fastunwind-cxx(3).
 *
 *	std::cout << fastunwind::trace::current();
 *
 * Link with pkg-config's fastunwind-cxx, and for the stacks of exceptions with fastunwind-throw too.
 */
#ifndef FASTUNWIND_HPP
#define FASTUNWIND_HPP

#include "fastunwind-fiber.hpp"
#include "fastunwind-symbols.h"

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <iosfwd>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#if __cplusplus >= 202002L
#include <compare>
#include <version>
/* libc++ had std::format for some releases before it defined the standard's macro. */
#if defined(__cpp_lib_format) || \
	(defined(_LIBCPP_VERSION) && _LIBCPP_VERSION >= 160000 && !defined(_LIBCPP_HAS_NO_INCOMPLETE_FORMAT))
#include <format>
#define FUW_HAS_STD_FORMAT 1
#endif
#endif

/* In libfastunwind-throw. Stores at most max addresses of the stack that threw the object, and gives their number. */
extern "C" FUW_API size_t fuw_throw_site(const void *object, void **pcs, size_t max);

namespace fastunwind
{

/* One function at an address. What is not known is empty or 0. */
struct symbol {
	std::string function, file;
	std::uint32_t line = 0, column = 0;
	std::string module;
	std::uint64_t offset = 0; /* in the module's file, or else in the process */
};

namespace detail
{

/* Gives T all comparisons, from a compare() whose result is below, at or above 0. */
template <class T> struct ordered {
	friend bool operator==(const T &a, const T &b) noexcept { return a.compare(b) == 0; }
#if __cplusplus >= 202002L
	friend std::strong_ordering operator<=>(const T &a, const T &b) noexcept
	{
		return a.compare(b) <=> 0;
	}
#else
	friend bool operator!=(const T &a, const T &b) noexcept
	{
		return a.compare(b) != 0;
	}
	friend bool operator<(const T &a, const T &b) noexcept
	{
		return a.compare(b) < 0;
	}
	friend bool operator>(const T &a, const T &b) noexcept
	{
		return a.compare(b) > 0;
	}
	friend bool operator<=(const T &a, const T &b) noexcept
	{
		return a.compare(b) <= 0;
	}
	friend bool operator>=(const T &a, const T &b) noexcept
	{
		return a.compare(b) >= 0;
	}
#endif
};

template <class T> constexpr int compare(T a, T b) noexcept
{
	return (a > b) - (a < b);
}

} // namespace detail

/* One frame. Each call that gives a name or a line looks it up anew, and may allocate and block. */
class trace_entry : public detail::ordered<trace_entry>
{
public:
	using native_handle_type = void *;

	constexpr trace_entry() noexcept = default;
	explicit trace_entry(const void *pc, bool is_interrupted = false) noexcept
	    : bits_(reinterpret_cast<std::uintptr_t>(pc) << 1 | is_interrupted)
	{
	}

	native_handle_type native_handle() const noexcept
	{
		return reinterpret_cast<void *>(static_cast<std::intptr_t>(bits_) >> 1);
	}
	constexpr explicit operator bool() const noexcept { return bits_ != 0; }

	/* The address is that of the next instruction to run, not a return address. */
	constexpr bool is_interrupted() const noexcept { return bits_ & 1; }

	/* The innermost function first, then those that it is inlined into. Never empty. */
	std::vector<symbol> symbols() const
	{
		const auto text = [](const char *known) { return std::string(known ? known : ""); };
		std::vector<symbol> all;
		fuw_symbol *first = nullptr;

		fuw_symbolize(nullptr, native_handle(), is_interrupted() ? std::uint32_t{FUW_FRAME_INTERRUPTED} : 0,
			      &first);

		const std::unique_ptr<fuw_symbol, void (*)(fuw_symbol *)> owner(first, fuw_symbol_free);

		for (const fuw_symbol *s = first; s; s = s->inlined_into)
			all.push_back(
				{text(s->function), text(s->file), s->line, s->column, text(s->module), s->offset});
		if (all.empty())
			all.push_back({{}, {}, 0, 0, {}, reinterpret_cast<std::uintptr_t>(native_handle())});
		return all;
	}

	std::string description() const { return symbols().front().function; }
	std::string source_file() const { return symbols().front().file; }
	std::uint_least32_t source_line() const { return symbols().front().line; }

	constexpr int compare(const trace_entry &other) const noexcept { return detail::compare(bits_, other.bits_); }

private:
	std::uintptr_t bits_ = 0; /* the address, above a bit for is_interrupted() */
};

namespace detail
{

/* What both kinds of trace have in common. Trace supplies begin() and size(). */
template <class Trace> class frames : public ordered<Trace>
{
public:
	using value_type = trace_entry;
	using reference = trace_entry &;
	using const_reference = const trace_entry &;
	using iterator = const trace_entry *;
	using const_iterator = iterator;
	using reverse_iterator = std::reverse_iterator<iterator>;
	using const_reverse_iterator = reverse_iterator;
	using difference_type = std::ptrdiff_t;
	using size_type = std::size_t;

	iterator end() const noexcept { return cbegin() + self().size(); }
	iterator cbegin() const noexcept { return self().begin(); }
	iterator cend() const noexcept { return end(); }
	reverse_iterator rbegin() const noexcept { return reverse_iterator(end()); }
	reverse_iterator rend() const noexcept { return reverse_iterator(cbegin()); }
	reverse_iterator crbegin() const noexcept { return rbegin(); }
	reverse_iterator crend() const noexcept { return rend(); }
	[[nodiscard]] bool empty() const noexcept { return self().size() == 0; }

	const_reference operator[](size_type position) const noexcept { return cbegin()[position]; }
	const_reference at(size_type position) const
	{
		if (position < self().size())
			return cbegin()[position];
#ifdef __cpp_exceptions
		throw std::out_of_range("fastunwind: the trace has no such frame");
#else
		std::abort();
#endif
	}

	/* As with std::stacktrace, the shorter comes first. */
	int compare(const Trace &other) const noexcept
	{
		int order = detail::compare(self().size(), other.size());

		for (size_type i = 0; !order && i < other.size(); i++)
			order = (*this)[i].compare(other[i]);
		return order;
	}

private:
	const Trace &self() const noexcept
	{
		return static_cast<const Trace &>(*this);
	}
};

static_assert(sizeof(trace_entry) == sizeof(void *), "capture() turns addresses into entries in place");

/* Without a context, leaves out the function that this is inlined into. */
[[gnu::always_inline]] inline std::size_t capture(trace_entry *entries, std::uint8_t *flags, std::size_t max,
						  std::size_t skip, const void *context) noexcept
{
	fuw_trace request{};

	request.size = sizeof request;
	request.pcs = reinterpret_cast<void **>(entries);
	request.flags = flags;
	request.max = max;
	request.skip = skip + (!context && skip != SIZE_MAX);
	request.context = context;
	fuw_capture(&request);
	for (std::size_t i = 0; i < request.count; i++) {
		void *pc;

		std::memcpy(&pc, static_cast<const void *>(&entries[i]), sizeof pc);
		entries[i] = trace_entry(pc, flags[i] & FUW_FRAME_INTERRUPTED);
	}
	return request.count;
}

/* Runs the action, and carries on if it finds no memory. */
template <class Action> bool has_memory_for(Action action) noexcept
{
#ifdef __cpp_exceptions
	try {
		action();
	} catch (...) {
		return false;
	}
#else
	action();
#endif
	return true;
}

/* Names come from files, and must not steer a terminal. */
inline void append_text(std::string &line, std::string_view text)
{
	for (const char letter : text)
		line += static_cast<unsigned char>(letter) < ' ' || letter == '\x7f' ? '?' : letter;
}

inline void append_symbol(std::string &line, const symbol &named, bool is_inlined)
{
	const std::string_view module = named.module;
	char offset[24];

	append_text(line, named.function.empty() ? std::string_view("??") : named.function);
	if (!named.file.empty()) {
		append_text(line += " at ", named.file);
		if (named.line)
			line += ':' + std::to_string(named.line);
	}
	if (is_inlined) {
		line += " (inlined)";
		return;
	}
	append_text(line += " (", module.substr(module.rfind('/') + 1));
	std::snprintf(offset, sizeof offset, "+0x%llx)", static_cast<unsigned long long>(named.offset));
	line += &offset[module.empty()];
}

inline void append_entry(std::string &line, const trace_entry &entry, const char *between)
{
	const std::vector<symbol> symbols = entry.symbols();

	for (const symbol &named : symbols) {
		const bool is_inlined = &named != &symbols.back();

		append_symbol(line, named, is_inlined);
		line += is_inlined ? between : "";
	}
}

} // namespace detail

/* At most Capacity frames, innermost first. It never allocates, and all that needs no names is signal-safe. */
template <std::size_t Capacity> class fixed_trace : public detail::frames<fixed_trace<Capacity>>
{
	static_assert(Capacity > 0, "a fixed_trace needs room for a frame");

public:
	[[gnu::noinline]] static fixed_trace current(std::size_t skip = 0, std::size_t max_depth = Capacity) noexcept
	{
		return captured(skip, max_depth, nullptr);
	}

	/* From the ucontext_t that a signal handler is given. */
	static fixed_trace of_context(const void *ucontext) noexcept
	{
		return captured(0, ucontext ? Capacity : 0, ucontext);
	}

	const trace_entry *begin() const noexcept { return entries_; }
	std::size_t size() const noexcept { return size_; }
	static constexpr std::size_t max_size() noexcept { return Capacity; }
	void swap(fixed_trace &other) noexcept { std::swap(*this, other); }

private:
	[[gnu::always_inline]] static fixed_trace captured(std::size_t skip, std::size_t max,
							   const void *context) noexcept
	{
		std::uint8_t flags[Capacity];
		fixed_trace made;

		made.size_ = detail::capture(made.entries_, flags, max < Capacity ? max : Capacity, skip, context);
		return made;
	}

	std::size_t size_ = 0;
	trace_entry entries_[Capacity];
};

/* Any number of frames, innermost first. When memory runs out, a capture gives an empty trace. */
class trace : public detail::frames<trace>
{
public:
	trace() noexcept = default;
	template <std::size_t Capacity>
	explicit trace(const fixed_trace<Capacity> &fixed) : entries_(fixed.begin(), fixed.end())
	{
	}

	[[gnu::noinline]] static trace current(std::size_t skip = 0, std::size_t max_depth = SIZE_MAX) noexcept
	{
		alignas(trace_entry) unsigned char room[usual_depth * sizeof(trace_entry)];
		trace_entry *const usual = reinterpret_cast<trace_entry *>(room);
		std::uint8_t usual_flags[usual_depth];
		std::size_t max = max_depth < usual_depth ? max_depth : usual_depth;
		std::size_t count = detail::capture(usual, usual_flags, max, skip, nullptr);
		std::vector<std::uint8_t> flags;
		trace made;

		if (count < max || max == max_depth) {
			detail::has_memory_for([&] { made.entries_.assign(usual, usual + count); });
			return made;
		}
		while (count == max && max < max_depth) {
			max = max_depth / 4 < max ? max_depth : 4 * max;
			count = 0;
			if (detail::has_memory_for([&] { made.entries_.resize(max), flags.resize(max); }))
				count = detail::capture(made.entries_.data(), flags.data(), max, skip, nullptr);
		}
		made.entries_.resize(count);
		return made;
	}

	/* The stack that first threw it. Empty if there is no exception. Needs libfastunwind-throw. */
	static trace of_current_exception() noexcept { return of_exception(std::current_exception()); }
	static trace of_exception(const std::exception_ptr &exception) noexcept
	{
		static_assert(sizeof exception == sizeof(void *),
			      "both runtimes keep just the thrown object's address");
		void *object, *pcs[throw_depth];
		trace made;

		std::memcpy(&object, static_cast<const void *>(&exception), sizeof object);

		const std::size_t count = fuw_throw_site(object, pcs, throw_depth);

		detail::has_memory_for([&] { made.entries_ = std::vector<trace_entry>(pcs, pcs + count); });
		return made;
	}

	const trace_entry *begin() const noexcept { return entries_.data(); }
	std::size_t size() const noexcept { return entries_.size(); }
	std::size_t max_size() const noexcept { return entries_.max_size(); }
	void swap(trace &other) noexcept { entries_.swap(other.entries_); }

private:
	static constexpr std::size_t usual_depth = 128, throw_depth = 256;

	std::vector<trace_entry> entries_;
};

inline void swap(trace &a, trace &b) noexcept
{
	a.swap(b);
}

/* One line, with no newline. */
inline std::string to_string(const trace_entry &entry)
{
	std::string line;

	if (entry)
		detail::append_entry(line, entry, " in ");
	return line;
}

/* A line for each function. */
template <class Trace> std::string to_string(const detail::frames<Trace> &frames)
{
	std::string text;
	char number[32];

	for (const trace_entry *entry = frames.cbegin(); entry != frames.cend(); ++entry) {
		std::snprintf(number, sizeof number, "  #%-2td ", entry - frames.cbegin());
		detail::append_entry(text += number, *entry, "\n      ");
		text += '\n';
	}
	return text;
}

template <class Traits>
std::basic_ostream<char, Traits> &operator<<(std::basic_ostream<char, Traits> &stream, const trace_entry &entry)
{
	return stream << to_string(entry);
}

template <class Traits, class Trace>
std::basic_ostream<char, Traits> &operator<<(std::basic_ostream<char, Traits> &stream,
					     const detail::frames<Trace> &frames)
{
	return stream << to_string(frames);
}

namespace detail
{

struct hasher {
	std::size_t operator()(const trace_entry &entry) const noexcept { return mix(0, entry); }

	template <class Trace> std::size_t operator()(const frames<Trace> &all) const noexcept
	{
		std::size_t hash = 0;

		for (const trace_entry *entry = all.cbegin(); entry != all.cend(); ++entry)
			hash = mix(hash, *entry);
		return hash;
	}

	static std::size_t mix(std::size_t hash, const trace_entry &entry) noexcept
	{
		hash = (hash ^ reinterpret_cast<std::uintptr_t>(entry.native_handle())) * 0x9e3779b97f4a7c15;
		return hash ^ hash >> 32;
	}
};

#ifdef FUW_HAS_STD_FORMAT
struct formatter : std::formatter<std::string_view> {
	template <class Value, class Context> auto format(const Value &value, Context &context) const
	{
		return std::formatter<std::string_view>::format(fastunwind::to_string(value), context);
	}
};
#endif

} // namespace detail
} // namespace fastunwind

template <> struct std::hash<fastunwind::trace_entry> : fastunwind::detail::hasher {
};
template <> struct std::hash<fastunwind::trace> : fastunwind::detail::hasher {
};
template <std::size_t Capacity> struct std::hash<fastunwind::fixed_trace<Capacity>> : fastunwind::detail::hasher {
};

#ifdef FUW_HAS_STD_FORMAT
template <> struct std::formatter<fastunwind::trace_entry> : fastunwind::detail::formatter {
};
template <> struct std::formatter<fastunwind::trace> : fastunwind::detail::formatter {
};
template <std::size_t Capacity>
struct std::formatter<fastunwind::fixed_trace<Capacity>> : fastunwind::detail::formatter {
};
#endif

#endif
