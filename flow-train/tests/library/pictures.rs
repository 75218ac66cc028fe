use std::io::Cursor;

use flow_train::{Direction, Options, Picture, PictureError, train_picture};
use image::{DynamicImage, GrayImage, ImageFormat, Rgba, RgbaImage};

use crate::{assert_near, share};

fn read(picture: impl Into<DynamicImage>, format: ImageFormat) -> Result<Picture, PictureError> {
    let mut file = Cursor::new(Vec::new());
    picture.into().write_to(&mut file, format).unwrap();
    Picture::read(Cursor::new(file.into_inner()))
}

/// Black at the top left, half as dark at the bottom right, and `background` elsewhere.
fn two_squares(scale: u32, background: [u8; 4]) -> RgbaImage {
    RgbaImage::from_fn(80 * scale, 40 * scale, |x, y| match (x / scale, y / scale) {
        (8..24, 0..16) => Rgba([0, 0, 0, 255]),
        (56..72, 24..40) => Rgba([128, 128, 128, 255]),
        _ => Rgba(background),
    })
}

#[test]
fn dark_is_likely_transparent_is_empty_and_up_is_up() {
    let pictures = [
        read(two_squares(1, [0; 4]), ImageFormat::Png),
        read(DynamicImage::from(two_squares(15, [255; 4])).into_rgb8(), ImageFormat::Jpeg),
    ];
    for picture in pictures {
        let options =
            Options { bounds: "0,8,100,104".parse().ok(), steps: Some(600), ..Options::default() };
        let model = train_picture(&picture.unwrap(), &options, |_| {}).unwrap().model;
        assert_eq!(model.header().direction, Direction::BaseToData);
        assert_near(share(&model, |x, y| (0.6..2.6).contains(&x) && y > 102.2), 2.0 / 3.0, 0.03);
        assert_near(share(&model, |x, y| (5.4..7.4).contains(&x) && y < 101.8), 1.0 / 3.0, 0.03);
    }
}

#[test]
fn a_unit_is_a_pixel_unless_it_is_placed() {
    let bounds = read(two_squares(10, [0; 4]), ImageFormat::Png).unwrap().bounds();
    assert_eq!((bounds.x(), bounds.y()), ([0.0, 800.0], [0.0, 400.0]));
}

#[test]
fn blank_oversized_and_broken_pictures_are_refused() {
    for pixel in [[255; 4], [0; 4], [90, 90, 90, 255]] {
        assert!(matches!(
            read(RgbaImage::from_pixel(9, 9, Rgba(pixel)), ImageFormat::Png),
            Err(PictureError::Blank)
        ));
    }
    assert!(matches!(
        read(GrayImage::new(8001, 8000), ImageFormat::Png),
        Err(PictureError::TooLarge(8001, 8000))
    ));
    assert!(matches!(Picture::read(Cursor::new(b"x,y\n")), Err(PictureError::Unreadable(_))));
}
