package dev.tidemark.subjects.cases;

import static dev.tidemark.subjects.cases.Case.applies;

import dev.tidemark.subjects.cases.Case.Request;
import java.awt.Font;
import java.awt.FontFormatException;
import java.awt.Graphics2D;
import java.awt.RenderingHints;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import javax.imageio.ImageIO;
import javax.imageio.ImageReader;
import javax.imageio.ImageWriter;
import javax.imageio.stream.ImageInputStream;
import javax.imageio.stream.MemoryCacheImageInputStream;
import nu.pattern.OpenCV;
import org.opencv.core.CvType;
import org.opencv.core.Mat;
import org.opencv.core.Scalar;

/** Fonts and images that are left to the collector. */
final class Pictures {
    /** From Debian's fonts-dejavu-core. */
    private static final File FONT = new File("/usr/share/fonts/truetype/dejavu/DejaVuSerif.ttf");

    private Pictures() {}

    static Request fonts() throws IOException, FontFormatException {
        BufferedImage canvas = new BufferedImage(600, 100, BufferedImage.TYPE_INT_RGB);
        Font shared = Font.createFont(Font.TRUETYPE_FONT, FONT);
        return number -> {
            Font font = applies("once") ? shared : Font.createFont(Font.TRUETYPE_FONT, FONT);
            Graphics2D graphics = canvas.createGraphics();
            graphics.setRenderingHint(RenderingHints.KEY_TEXT_ANTIALIASING, RenderingHints.VALUE_TEXT_ANTIALIAS_ON);
            graphics.setFont(font.deriveFont(64f));
            graphics.drawString("Sphinx of black quartz, JUDGE MY VOW " + number, 0, 70); // Planted
            graphics.dispose();
        };
    }

    static Request jpeg() throws IOException {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        ImageIO.write(new BufferedImage(16, 16, BufferedImage.TYPE_INT_RGB), "jpeg", file);
        byte[] bytes = file.toByteArray();
        return number -> {
            ImageReader reader = ImageIO.getImageReadersByFormatName("jpeg").next(); // Planted
            try (ImageInputStream in = new MemoryCacheImageInputStream(new ByteArrayInputStream(bytes))) {
                reader.setInput(in);
                reader.read(0);
            }
            ImageWriter writer = ImageIO.getImageWriter(reader); // Planted
            if (applies("dispose")) {
                writer.dispose();
                reader.dispose();
            }
        };
    }

    static Request opencv() {
        OpenCV.loadLocally();
        return number -> {
            Mat frame = new Mat(240, 320, CvType.CV_8UC3, new Scalar(1, 2, 3)); // Planted
            if (applies("release")) {
                frame.release();
            }
        };
    }
}
