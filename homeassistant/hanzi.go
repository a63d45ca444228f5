package homeassistant

// hanziPairs are traditional characters, each before its simplified form: those
// that name rooms, devices, readings and the people of a household.
const hanziPairs = "" +
	"廳厅臥卧廚厨衛卫間间書书陽阳臺台檯台颱台樓楼層层門门關关車车庫库園园廁厕儲储過过飯饭牆墙頂顶閣阁" +
	"區区戶户內内側侧邊边後后裡里裏里東东號号個个組组場场館馆辦办會会議议廠厂倉仓棟栋燈灯帶带條条飾饰" +
	"鏡镜櫃柜簾帘捲卷葉叶紗纱鎖锁鈴铃閘闸閥阀開开電电視视腦脑話话機机風风調调氣气熱热溫温濕湿溼湿淨净" +
	"濾滤掃扫塵尘爐炉鍋锅煙烟飲饮壺壶乾干蓋盖馬马響响聲声樂乐攝摄錄录監监畫画網网線线無无藍蓝遙遥鈕钮" +
	"鍵键傳传測测應应動动體体報报險险燒烧滅灭壓压質质濃浓釋释計计錶表鐘钟時时鬧闹曆历歷历單单購购務务" +
	"項项備备設设裝装統统態态狀状總总數数費费價价輸输發发產产陣阵儀仪紅红綠绿黃黄顏颜圍围節节約约標标" +
	"準准級级檔档強强彈弹轉转擺摆搖摇環环換换進进離离來来歸归啟启閉闭斷断連连續续暫暂復复減减昇升靜静" +
	"讀读閱阅寫写學学習习戲戏遊游運运餵喂魚鱼貓猫鳥鸟寵宠龜龟兒儿嬰婴寶宝媽妈爺爷孫孙長长親亲們们員员" +
	"賓宾傭佣訪访專专屬属腳脚頭头雙双對对兩两萬万舊旧寬宽圓圆曬晒澆浇灑洒噴喷漿浆滲渗霧雾雲云陰阴預预" +
	"週周誕诞慶庆劇剧聽听頻频顯显螢萤盤盘碼码題题訊讯擴扩聯联絡络譜谱麥麦麵面凍冻鮮鲜廢废髒脏潔洁護护" +
	"療疗藥药韌韧軟软樞枢紐纽繼继驅驱鐵铁鋼钢銅铜銀银鋁铝請请將将這这為为與与於于從从點点嗎吗麼么樣样" +
	"幾几實实際际當当現现義义選选擇择認认記记憶忆執执"

var hanzi = func() map[rune]rune {
	m, pairs := map[rune]rune{}, []rune(hanziPairs)
	for i := 0; i < len(pairs); i += 2 {
		m[pairs[i]] = pairs[i+1]
	}
	return m
}()

// simplified gives both forms of a Chinese character one spelling.
func simplified(r rune) rune {
	if s, ok := hanzi[r]; ok {
		return s
	}
	return r
}
