//! Hears of the compiles that could not even leave a mark in the folder.

use std::io;
use std::net::Shutdown;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::thread::{self, JoinHandle};

pub struct Losses {
    address: String,
    socket: UnixDatagram,
    counter: JoinHandle<usize>,
}

impl Losses {
    /// Listens on an abstract socket, which works on a full disk and leaves nothing behind.
    pub fn listen() -> io::Result<Self> {
        let address = format!("dropstat-{:032x}", super::folder::random());
        let socket = UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(&address)?)?;
        let receiver = socket.try_clone()?;
        let counter = thread::spawn(move || {
            let mut count = 0;
            loop {
                match receiver.recv(&mut [0]) {
                    Ok(1..) => count += 1,
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    _ => return count,
                }
            }
        });
        Ok(Self { address, socket, counter })
    }

    pub fn address(&self) -> &str {
        &self.address
    }

    /// Stops listening, once all that was sent has been read.
    pub fn count(self) -> usize {
        self.socket.shutdown(Shutdown::Read).expect("the socket is open");
        self.counter.join().expect("counting does not panic")
    }
}
