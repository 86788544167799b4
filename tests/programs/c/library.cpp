#include "cases.h"
#include <atomic>
#include <barrier>
#include <condition_variable>
#include <fstream>
#include <future>
#include <iostream>
#include <latch>
#include <map>
#include <mutex>
#include <random>
#include <semaphore>
#include <shared_mutex>
#include <sstream>
#include <thread>
#include <vector>

using namespace std::chrono_literals;

static std::mutex first, second;
static int count;

// no-deadlock | waits for second
CASE(opposite_orders) {
    std::jthread other([] { std::lock_guard one(first), two(second); });
    std::lock_guard one(second), two(first);
}

// passes
CASE(scoped_lock) {
    std::jthread other([] { std::scoped_lock both(first, second); });
    std::scoped_lock both(second, first);
}

// no-data-race | library.cpp:39
CASE(shared_vector) {
    std::vector<int> cards;
    cards.reserve(4);
    std::jthread other([&] { cards.push_back(1); });
    cards.push_back(2);
}

// passes
CASE(stop_token) {
    std::condition_variable_any changed;
    std::jthread waiter([&](std::stop_token stop) {
        std::unique_lock lock(first);
        changed.wait(lock, stop, [] { return false; });
    });
}

// passes
CASE(futures_and_exceptions) {
    std::promise<int> promise;
    auto doubled = std::async(std::launch::async, [&] {
        int number = promise.get_future().get();
        if (number == 21) throw std::runtime_error("too small");
        return number;
    });
    promise.set_value(21);
    try {
        doubled.get();
        abort();
    } catch (const std::runtime_error &error) {
        assert(error.what() == std::string("too small"));
    }
}

// no-deadlock
CASE(promise_never_kept) {
    std::promise<int> promise;
    promise.get_future().get();
}

// passes
CASE(latch_barrier_and_semaphore) {
    std::latch started(1);
    std::barrier met(2);
    std::jthread other([&] {
        count = 1;
        started.count_down();
        met.arrive_and_wait();
        count = 3;
    });
    started.wait();
    count = 2;
    met.arrive_and_wait();
}

// passes
CASE(semaphore) {
    std::binary_semaphore ready(0);
    std::jthread other([&] {
        count = 1;
        ready.release();
    });
    ready.acquire();
    assert(count == 1);
}

// no-panic | nobody catches this
CASE(uncaught_exception) {
    std::jthread other([] { throw std::logic_error("nobody catches this"); });
}

// no-panic
CASE(thread_not_joined) {
    std::thread other([] {});
}

// passes
CASE(statics_pointers_and_streams) {
    auto shared = std::make_shared<std::string>("a text that is too long for the small buffer");
    auto work = [shared] {
        static const std::map<int, std::string> names = {{1, "Ana"}};
        thread_local std::ostringstream line;
        line << names.at(1) << ' ' << 1.5 << shared->size();
        std::cout << line.str() << std::endl;
        std::this_thread::sleep_for(10min);
    };
    std::jthread one(work), two(work);
    shared.reset();
}

// no-data-race
CASE(shared_string) {
    std::string text = "Ana";
    std::jthread other([&] { text += " wins"; });
    text += " loses";
}

// no-data-race
CASE(number_from_a_stream) {
    int players = 0;
    std::jthread other([&] { std::cout << players; });
    std::istringstream("3") >> players;
}

// no-data-race
CASE(line_from_a_stream) {
    std::string name;
    std::istringstream input("Ana");
    std::jthread other([&] { std::cout << name.size(); });
    std::getline(input, name);
}

// no-data-race
CASE(shared_log) {
    std::ofstream log("log.txt");
    std::jthread other([&] { log << 1; });
    log << 2;
}

// passes
CASE(shared_cout_and_locked_log) {
    std::ostringstream log;
    auto note = [&] {
        std::cout << 1 << std::endl;
        std::lock_guard lock(first);
        log << 2;
    };
    std::jthread other(note);
    note();
}

// no-panic
CASE(random_device) {
    std::mt19937 random(std::random_device{}());
    std::jthread other([&] { assert(std::uniform_int_distribution(1, 20)(random) != 20); });
}

// passes
CASE(timed_waits_and_files) {
    std::condition_variable never;
    std::shared_timed_mutex shelf;
    std::unique_lock lock(first);
    std::unique_lock writing(shelf);
    std::jthread other([&] { assert(!shelf.try_lock_shared_for(2s)); });
    assert(!never.wait_for(lock, 1h, [] { return false; }));
    std::ofstream("log.txt") << 42;
    std::ifstream("log.txt") >> count;
    assert(count == 42);
}

// passes
CASE(libstdcpp_counts_the_owners_of_an_exception) {
    std::promise<int> promise;
    auto future = promise.get_future();
    auto fail = [](std::promise<int> own) { own.set_exception(std::make_exception_ptr(std::runtime_error("no"))); };
    std::jthread other(fail, std::move(promise));
    try {
        future.get();
    } catch (const std::exception &error) {
        assert(!strcmp(error.what(), "no"));
    }
    auto original = new std::runtime_error("shared text");
    auto read = [](std::runtime_error copy) { assert(copy.what()[0] == 's'); };
    std::jthread reader(read, *original);
    delete original;
}

// no-data-race
CASE(an_exception_is_written_by_two_owners) {
    auto thrown = std::make_exception_ptr(0);
    auto change = [thrown] {
        try {
            std::rethrow_exception(thrown);
        } catch (int &number) {
            number++;
        }
    };
    std::jthread one(change), two(change);
}

// passes
CASE(ready_as_the_thread_ends) {
    std::promise<int> promise;
    auto future = promise.get_future();
    std::thread([&] { promise.set_value_at_thread_exit(7), count++; }).detach();
    assert(future.get() == 7 && count == 1);
}

// no-data-race
CASE(asks_for_the_end_outside_the_mutex) {
    std::istringstream words("one");
    std::jthread reader([&] {
        std::lock_guard lock(first);
        for (std::string word; words >> word;) {}
    });
    count = words.eof();
}

// no-data-race
CASE(shares_an_unsynchronised_cout) {
    std::ios::sync_with_stdio(false);
    std::jthread other([] { std::cout << "one"; });
    std::cout << "two";
}
