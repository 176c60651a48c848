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
                let mut message = [0; 4096];
                match receiver.recv(&mut message) {
                    Ok(length @ 1..) => match message[..length].strip_prefix(b"warning\0") {
                        Some(text) => crate::cli::messages::warning(String::from_utf8_lossy(text)),
                        None => count += usize::from(message.starts_with(b"lost")),
                    },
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
