//! Panics three calls deep, past a value with a destructor, and catches that.
struct Guard;

impl Drop for Guard {
    fn drop(&mut self) {
        eprintln!("dropped");
    }
}

#[inline(never)]
fn descend(depth: u32) {
    let _guard = Guard;
    if depth == 0 {
        panic!("at the bottom");
    }
    descend(depth - 1);
}

fn main() {
    eprintln!("caught: {}", std::panic::catch_unwind(|| descend(3)).is_err());
    eprintln!("joined: {}", std::thread::spawn(|| descend(1)).join().is_err());
}
