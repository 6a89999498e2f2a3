//! One request and one response on a connection, each bounded in size and in time.

use std::borrow::Cow;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::{Duration, Instant};

/// A browser sends along the cookies of every other server on this host.
const MOST_HEAD_BYTES: usize = 32 << 10;
const MOST_HEADERS: usize = 64;

/// For all of a request to arrive, and again for all of a response to be taken.
const TRANSFER_TIME: Duration = Duration::from_secs(5);

/// How long the rest of a refused request is drained. To close on unread data would reset the connection, and the
/// client would lose the reason.
const LINGER: Duration = Duration::from_millis(250);

/// The page may load nothing from elsewhere, and no other page may frame it or load its parts.
const POLICY: &str = "\
    Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'\r\n\
    Cross-Origin-Resource-Policy: same-origin\r\n\
    Cross-Origin-Opener-Policy: same-origin\r\n\
    Referrer-Policy: same-origin\r\n\
    X-Content-Type-Options: nosniff\r\n\
    Cache-Control: no-store\r\n\
    Connection: close\r\n";

/// A status, and a sentence that says why.
pub struct Refusal(pub u16, pub String);

pub struct Response {
    status: u16,
    media_type: &'static str,
    body: Cow<'static, [u8]>,
}

impl Response {
    pub fn ok(media_type: &'static str, body: impl Into<Cow<'static, [u8]>>) -> Self {
        Self { status: 200, media_type, body: body.into() }
    }
}

impl From<Refusal> for Response {
    fn from(Refusal(status, reason): Refusal) -> Self {
        Self { status, media_type: "text/plain; charset=utf-8", body: reason.into_bytes().into() }
    }
}

/// A stream whose reads and writes share one deadline, so that a trickle cannot hold it open.
struct Timed<'a>(&'a TcpStream, Instant);

impl Timed<'_> {
    fn left(&self) -> io::Result<Option<Duration>> {
        let left = self.1.saturating_duration_since(Instant::now());
        if left.is_zero() { Err(ErrorKind::TimedOut.into()) } else { Ok(Some(left)) }
    }
}

impl Read for Timed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.set_read_timeout(self.left()?)?;
        self.0.read(buffer)
    }
}

impl Write for Timed<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.set_write_timeout(self.left()?)?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A request whose body has not been read yet.
pub struct Request<'a> {
    pub method: String,
    pub target: String,
    headers: Vec<(String, String)>,
    /// What came with the head.
    body_start: Vec<u8>,
    stream: Timed<'a>,
}

fn unfinished(error: &io::Error) -> Refusal {
    match error.kind() {
        ErrorKind::TimedOut | ErrorKind::WouldBlock => Refusal(408, "the request took too long to arrive".into()),
        _ => Refusal(400, "the request was cut short".into()),
    }
}

impl<'a> Request<'a> {
    fn read(stream: &'a TcpStream) -> Result<Self, Refusal> {
        let (mut stream, mut bytes, mut filled) =
            (Timed(stream, Instant::now() + TRANSFER_TIME), vec![0; MOST_HEAD_BYTES], 0);
        let too_large = || Refusal(431, "the request's head is too large".into());
        while filled < bytes.len() {
            filled += match stream.read(&mut bytes[filled..]) {
                Ok(0) => return Err(unfinished(&ErrorKind::UnexpectedEof.into())),
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                read => read.map_err(|error| unfinished(&error))?,
            };
            let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
            let mut head = httparse::Request::new(&mut headers);
            match head.parse(&bytes[..filled]) {
                Ok(httparse::Status::Partial) => {}
                Ok(httparse::Status::Complete(end)) => {
                    let owned = |it: &httparse::Header<'_>| (it.name.into(), String::from_utf8_lossy(it.value).into());
                    let [method, target] = [head.method, head.path].map(|part| part.unwrap_or_default().to_owned());
                    let (headers, body_start) = (head.headers.iter().map(owned).collect(), bytes[end..filled].into());
                    return Ok(Self { method, target, headers, body_start, stream });
                }
                Err(httparse::Error::TooManyHeaders) => return Err(too_large()),
                Err(error) => return Err(Refusal(400, format!("this is not an HTTP request: {error}"))),
            }
        }
        Err(too_large())
    }

    /// One that comes twice is refused.
    pub fn header(&self, name: &str) -> Result<Option<&str>, Refusal> {
        let mut values = self.headers.iter().filter(|it| it.0.eq_ignore_ascii_case(name)).map(|it| it.1.as_str());
        match (values.next(), values.next()) {
            (value, None) => Ok(value),
            _ => Err(Refusal(400, format!("the header {name} comes twice"))),
        }
    }

    pub fn body(mut self, most: usize) -> Result<Vec<u8>, Refusal> {
        let length = self.header("Content-Length")?.and_then(|length| length.parse::<u64>().ok());
        let length = match (length, self.header("Transfer-Encoding")?) {
            (Some(length), None) if length <= most as u64 => length as usize,
            (Some(_), None) => return Err(Refusal(413, format!("the request is over the limit of {most} bytes"))),
            _ => return Err(Refusal(411, "the request must give its length".into())),
        };
        self.body_start.truncate(length);
        let mut rest = self.stream.take((length - self.body_start.len()) as u64);
        rest.read_to_end(&mut self.body_start).map_err(|error| unfinished(&error))?;
        if self.body_start.len() < length {
            Err(unfinished(&ErrorKind::UnexpectedEof.into()))
        } else {
            Ok(self.body_start)
        }
    }
}

pub fn send(stream: &TcpStream, Response { status, media_type, body }: &Response) -> io::Result<()> {
    let (reason, length) = (if *status == 200 { "OK" } else { "Refused" }, body.len());
    let head =
        format!("HTTP/1.1 {status} {reason}\r\nContent-Type: {media_type}\r\nContent-Length: {length}\r\n{POLICY}\r\n");
    stream.set_nodelay(true)?;
    let mut timed = Timed(stream, Instant::now() + TRANSFER_TIME);
    timed.write_all(head.as_bytes())?;
    timed.write_all(body)?;
    stream.shutdown(Shutdown::Write)
}

/// A client that has gone, or is too slow, gets no more.
pub fn serve(stream: &TcpStream, respond: impl FnOnce(Request<'_>) -> Result<Response, Refusal>) {
    if send(stream, &Request::read(stream).and_then(respond).unwrap_or_else(Response::from)).is_ok() {
        _ = io::copy(&mut Timed(stream, Instant::now() + LINGER), &mut io::sink());
    }
}
